"""Results as users get them: files, terminal text, a plot and an HTML report."""
