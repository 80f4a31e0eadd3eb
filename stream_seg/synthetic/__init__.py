"""Generated ink: seeded `writing`, the `demo_page`, and `sketches` of known shapes."""

from stream_seg.synthetic.writing import handwriting, page, pages, record

__all__ = ["handwriting", "page", "pages", "record"]
