"""The third stage: cells become ids, times and numbers."""
