"""Terminal output and progress bars."""
