"""Find photos and documents that were used in more than one claim.

Most modules here need the extra "photos".
"""
