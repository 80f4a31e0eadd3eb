"""Sizes that a change of unit has given more digits than they ever had."""


def rounded(size: float, digits: int = 4) -> float:
    """To so many significant digits. Styles and pages are stored exactly, so each digit costs."""
    return float(f"{size:.{digits}g}")


def page_size(width: float, height: float, scale: float = 1) -> tuple[float, float]:
    return rounded(width * scale, 6), rounded(height * scale, 6)
