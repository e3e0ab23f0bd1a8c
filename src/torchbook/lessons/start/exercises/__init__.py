"""One file for each exercise. What several of their checks share is here."""
