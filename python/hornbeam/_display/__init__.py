"""Rules and pictures.

`reader` words a tree's rules and `styling` its nodes' contents, for every output. `layout` places
the nodes for the two outputs that Graphviz does not draw: matplotlib's and the notebook's.
"""
