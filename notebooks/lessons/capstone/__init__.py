"""The capstone: one job in two languages, with a fault from each lesson."""

NOTEBOOK = "06_capstone"
