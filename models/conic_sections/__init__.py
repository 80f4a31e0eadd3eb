"""The published conic method of Amara, Courtellemont and de Brucq. The engine does not use it."""

from stream_seg.models.conic_sections.sections import Section, find_sections

__all__ = ["Section", "find_sections"]
