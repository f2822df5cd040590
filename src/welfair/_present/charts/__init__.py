"""Charts as Vega-Lite. Users' text goes into them only as data."""
