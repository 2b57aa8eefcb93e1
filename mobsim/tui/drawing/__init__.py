"""Drawing on a grid of cells. Nothing here knows of Textual's widgets."""
