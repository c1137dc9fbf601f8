"""A newspaper's page, with the usual clutter around its article."""

SENTENCES = [
    "The council voted on Tuesday to raise bus fares by a fifth, starting in May.",
    "Night buses will cost double, and the café at the depot will close.",
    "The central library shuts in June, and its books go to the county store.",
    "It opened in 1901, and lends more books than any other in the region.",
]


def web_page(sentences=SENTENCES, head=""):
    body = "".join(f"<p>{sentence}</p>\n" for sentence in sentences)
    return f"""<!DOCTYPE html>
<html lang="en"><head>{head}<title>Fares rise | The Gazette</title></head><body>
<div class="cookie-banner"><p>We use cookies to improve your experience.</p></div>
<nav><a href="/">Home</a> <a href="/sport">Sport</a></nav>
<article><header><h1>Fares rise</h1></header><div class="entry-content">{body}</div></article>
<div id="comments"><p>One reader finds all of this a disgrace to the town.</p></div>
<footer>All rights reserved.</footer></body></html>
"""
