"""Whether two mathematical answers are the same. This package runs in a process of its own; see `symbolic.py`.

Math-Verify reads and compares single expressions. This adds what stands round them: lists, tuples, names such as
`x =`, and sets of reals. It also closes the gaps through which Math-Verify passes a wrong answer: it takes the `m` of
`2m` for a unit, `R` for `r`, `2(1/2)` for a mixed number, and any two tiny numbers for equal.
"""
