"""What is done with a witness once it is found: it is shown, saved and certified again."""
