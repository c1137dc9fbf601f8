"""Plain text from HTML, Markdown, BBCode and shortcodes."""
