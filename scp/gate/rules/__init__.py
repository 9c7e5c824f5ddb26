"""The rules, one family a file. Each is a pure function from a review to findings; `judge` lists them."""
