- id: dpverify
  name: dpverify
  description: Check that each mechanism keeps its claim of differential privacy.
  entry: dpverify check
  language: python
  files: (\.py|pyproject\.toml)$
  # A change to a helper breaks mechanisms in other files, so all are checked.
  pass_filenames: false
