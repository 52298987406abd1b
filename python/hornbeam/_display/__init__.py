"""Rules and pictures.

`outline` words a tree's rules and `cards` its nodes' contents, for every output. `layout` places
the cards for the two outputs that Graphviz does not draw: matplotlib's and the notebook's.
"""
