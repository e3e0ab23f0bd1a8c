# %% right
def my_exercise(matrix):
    return matrix.clone()[0]


# %% wrong: view
def my_exercise(matrix):
    return matrix[0].detach()
