"""Results as offline HTML pages."""
