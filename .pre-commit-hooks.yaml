- id: kubevouch-check
  name: kubevouch check
  description: Fails if somebody can reach what your access rules forbid
  language: node
  entry: kubevouch check
  args: [--filename=.]
  # A way can lead through several files, and a deleted file can open one.
  pass_filenames: false
  always_run: true
