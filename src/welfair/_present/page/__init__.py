"""An outline as HTML: a fragment for a notebook, or the whole report."""
