"""What the person who runs a site looks at. It reads the target alone, and writes nothing."""
