"""The year that a text's grammar resembles, and how strange it is for that year."""
