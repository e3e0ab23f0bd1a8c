"""`torchbook export`: the solutions, an nbgrader course, the slides and the site."""
