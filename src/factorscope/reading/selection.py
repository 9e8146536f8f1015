"""Know the columns that survey platforms add to the answers."""

import re

# Qualtrics, Google Forms, REDCap and LimeSurvey, without spaces or punctuation.
_METADATA = re.compile(
    r"(start|end|recorded|submit)date|status|ipaddr(ess)?|progress|durationinseconds|finished"
    r"|recipient\w+|externalreference|locationl\w+itude|distributionchannel|userlanguage|consent"
    r"|qrecaptchascore|(survey)?timestamp|emailaddress|username|(total)?score|redcap\w+|complete\d*"
    r"|eventname|repeatinst\w+|lastpage|startlanguage|seed|token|datestamp|refurl"
    r"|date(submitted|started|lastaction)|(interview|total)time|grouptime\d*"
)
_TIMING = re.compile(
    r"_(First Click|Last Click|Page Submit|Click Count|complete|timestamp|TEXT)$|_DO_"
)


def is_metadata(name: str) -> bool:
    """Say whether a column is one that a survey platform adds."""
    return bool(_METADATA.fullmatch(re.sub(r"[\W_]", "", name).lower()) or _TIMING.search(name))
