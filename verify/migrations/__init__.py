"""Opening the files of earlier formats, JSON to JSON. Nothing here is trusted: the checker judges the outcome."""
