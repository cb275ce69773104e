"""Vector pictures and films. The live page, reports, GIFs and notebooks all show these."""
