"""Data in, Plotly figure or HTML out."""
