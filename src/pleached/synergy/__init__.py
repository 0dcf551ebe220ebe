"""Drug screens: synergy and antagonism in every block, at one false discovery rate."""
