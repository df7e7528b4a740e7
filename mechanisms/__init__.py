"""The gallery: right and wrong mechanisms, written as a user would write them."""
