"""The HTML report: `document` says what a page may hold, and `render` draws it."""
