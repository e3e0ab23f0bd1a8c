"""Facts in, pictures out. Every picture has a text form, and takes its ink from the page."""
