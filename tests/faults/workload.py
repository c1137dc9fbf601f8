"""A seeded stream of made-up articles and comments, with all that can happen to them."""

import random
from datetime import UTC, datetime, timedelta

SUBJECTS = [
    subject.split()
    for subject in (
        "bus fares ticket route driver timetable depot passengers",
        "library books reading librarian shelves loans archive branch",
        "hospital nurses ward beds patients surgery clinic doctors",
        "school teachers pupils classroom exams lessons playground meals",
        "river flood bridge rain barrier drainage sandbags meadow",
        "rents housing tenants landlords flats eviction repairs deposit",
    )
]
VERBS = "worries delays improves costs changes follows replaces needs".split()  # noqa: SIM905
NOT_JSON = b"{not json"
POISON = "<b>x</b> &#" + "9" * 4301 + ";"  # more digits than Python will make an int of
MOVED = "Wanderer"  # only in comments that are sent under two articles and then deleted


def sentence(rng, subject=None):
    words = rng.sample(subject or rng.choice(SUBJECTS), 4)
    return f"The {words[0]} {rng.choice(VERBS)} {rng.randrange(900)} {' and '.join(words[1:])}."


def sentences(rng, count=12):
    subjects = rng.sample(SUBJECTS, 3)
    return [sentence(rng, subjects[3 * n // count]) for n in range(count)]


def workload(seed, comments, per_article=500):
    """Yield (kind, key, record) until there have been that many comments.

    The kind is "articles", "comments" or "corrections".
    """
    rng = random.Random(seed)
    texts = {f"a{n}": sentences(rng) for n in range(max(comments // per_article, 4))}
    ids, published, sent, withdrawn, corrected = list(texts), [], [], [], []

    def article(id):
        return "articles", id, {"id": id, "language": "en", "sentences": list(texts[id])}

    for number in range(comments):
        now = (datetime(2030, 1, 1, tzinfo=UTC) + timedelta(seconds=number)).isoformat()
        if number * len(ids) >= len(published) * comments:
            published.append(ids[len(published)])
            yield article(published[-1])
        # One of the newest articles, the next to come, or one that never does.
        near = ids[max(len(published) - 8, 0) : len(published) + 1]
        about = rng.choice(near) if rng.random() < 0.99 else "never"
        comment = {
            "id": f"c{number}",
            "article_id": about,
            "text": sentence(rng),
            "created_at": now,
        }
        old = rng.choice(sent[-2000:]) if sent else comment
        if old is not comment and old["article_id"] == about:
            comment["parent_id"] = old["id"]
        sent.append(comment)
        yield "comments", about, comment

        key, luck = old["article_id"], rng.random()
        if luck < 0.05:
            yield "comments", key, old | {"text": sentence(rng), "updated_at": now}
        elif luck < 0.07:
            yield "comments", old["id"], {"id": old["id"], "deleted": True}
        elif luck < 0.08:
            yield "comments", key, {"id": old["id"], "article_id": key, "deleted": True}
        elif luck < 0.10:
            yield "comments", key, {"id": old["id"], "hidden": True}
            if luck < 0.09:
                yield "comments", key, old | {"hidden": False, "updated_at": now}
        elif luck < 0.11:
            yield "comments", key, old
        elif luck < 0.112:
            yield "comments", key, NOT_JSON
        elif luck < 0.114:
            yield "comments", key, {"id": f"poison{number}", "article_id": key, "text": POISON}
        elif luck < 0.12:
            moved = {"id": f"moved{number}", "text": f"{MOVED}. {sentence(rng)}"}
            for article_id in (key, other := rng.choice(published)):
                yield "comments", key, moved | {"article_id": article_id}
            yield "comments", key, {"id": moved["id"], "article_id": other, "deleted": True}
        elif luck < 0.13:
            parent = comment | {"id": f"late{number}", "text": sentence(rng)}
            reply = {"id": f"early{number}", "parent_id": parent["id"], "text": "Quite right."}
            yield "comments", about, comment | reply
            yield "comments", about, parent

        if rng.random() < 4 / per_article:  # An editor corrects a few, and undoes one or two.
            for each in [c for c in sent[-200:] if c["article_id"] == about][-rng.randint(1, 5) :]:
                corrected.append({"comment_id": each["id"], "article_id": about})
                scope = rng.choice(["passage", "passage", "story", "none"])
                place = {"scope": scope, "sentence": rng.randrange(12)}
                yield "corrections", about, corrected[-1] | place
            for each in rng.choices(corrected[-8:], k=rng.randrange(3)):
                if rng.random() < 0.7:
                    yield "corrections", each["article_id"], each | {"scope": None}
                else:
                    how = rng.choice(["hidden", "deleted"])
                    yield "comments", each["article_id"], {"id": each["comment_id"], how: True}
        if rng.random() < 1 / per_article:
            withdrawn.append(rng.choice(published[-8:]))
            yield "articles", withdrawn[-1], {"id": withdrawn[-1], "withdrawn": True}
        if withdrawn and rng.random() < 5 / per_article:
            back = withdrawn.pop(0)
            yield (
                "articles",
                back,
                rng.choice([{"id": back}, article(back)[2]]) | {"withdrawn": False},
            )
        if rng.random() < 1 / per_article:
            edited = rng.choice(published[-8:])
            texts[edited][rng.randrange(12)] = sentence(rng)
            yield article(edited)
        if rng.random() < 0.1 / per_article:
            gone = rng.choice(published)
            yield "articles", gone, {"id": gone, "deleted": True}
