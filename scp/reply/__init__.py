"""From a reply's text to its work output and proposal. It forgives one meaning and never picks among two."""
