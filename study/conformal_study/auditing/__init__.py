"""Black-box checks of anyone's conformal method."""
