"""HTML, styles and scripts: the editors' page, and the script for a publisher's pages."""
