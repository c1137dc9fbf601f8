"""Disqus and Coral, as their documentation and source describe them, and a newspaper's pages."""

import re
from dataclasses import dataclass

from werkzeug.wrappers import Response

from tests.mock_server import answer

KEY = "the-source-token"


@dataclass
class Comment:
    id: str
    story: str
    text: str
    author: str = "Ann"
    parent: str | None = None
    status: str = "approved"  # or spam, pending or deleted


class Source:
    """A request for the page whose number is `fails_at` is refused."""

    def __init__(self, newspaper):
        self.newspaper, self.comments, self.requests, self.fails_at = newspaper, {}, [], None

    def say(self, story, text, **fields):
        id = str(int(max(self.comments, key=int, default=0)) + 1)
        self.comments[id] = Comment(id, story, text, **fields)
        return id

    def public(self):
        shown = (each for each in self.comments.values() if each.status == "approved")
        return {each.id: (each.author, each.text) for each in shown}

    def url_of(self, story):
        return story if "://" in story else f"{self.newspaper}/{story}"

    def __call__(self, request):
        self.requests.append(request)
        if len(self.requests) == self.fails_at:
            return Response(status=500)
        return self.answer(request)

    def _page(self, comments, cursor):
        """Pages of three, newest first, and the cursor of the next page."""
        older = [each for each in comments if not cursor or int(each.id) < int(cursor)][::-1]
        return older[:3], older[2].id if len(older) > 3 else None


class Disqus(Source):
    name, path, allowance = "disqus", "/?forum=gazette", 1000

    def article_id(self, story):
        return self.url_of(story).replace("http:", "https:")

    def answer(self, request):
        query, headers = request.args, {"X-Ratelimit-Reset": "3600"}
        if query["api_key"] != KEY:
            return answer({"code": 5, "response": f"Invalid API key {query['api_key']}"}, 403)
        if not self.allowance:
            limit = {"code": 13, "response": "You have exceeded your hourly limit of requests"}
            return answer(limit, 400, **headers)
        self.allowance -= 1
        headers["X-Ratelimit-Remaining"] = str(self.allowance)
        assert query["related"] == "thread"
        if request.path == "/api/3.0/posts/details.json":
            if not (found := self.comments.get(query["post"])):
                return answer({"code": 2, "response": "Invalid argument, 'post'"}, 400)
            return answer({"code": 0, "response": self._post(found)}, **headers)
        assert (request.path, query["forum"]) == ("/api/3.0/posts/list.json", "gazette")
        assert int(query["limit"]) <= 100
        approved = [each for each in self.comments.values() if each.status == "approved"]
        page, cursor = self._page(approved, query.get("cursor"))
        body = {"code": 0, "response": [*map(self._post, page)]}
        return answer(body | {"cursor": {"hasNext": bool(cursor), "next": cursor}}, **headers)

    def _post(self, comment):
        return {
            "id": comment.id,
            "forum": "gazette",
            "thread": {"id": "7", "link": self.url_of(comment.story), "isDeleted": False},
            "parent": comment.parent and int(comment.parent),
            "message": f"<p>{comment.text}</p>",
            "author": {"name": comment.author, "email": "reader@mail.example"},
            "createdAt": "2025-03-04T09:00:00",
            "isApproved": comment.status != "pending",
            "isSpam": comment.status == "spam",
            "isDeleted": comment.status == "deleted",
        }


class Coral(Source):
    """A story in `archived` is listed only by name, and one in `archiving` not at all."""

    name, path, archived, archiving = "coral", "/", (), ()

    def article_id(self, story):
        return story

    def answer(self, request):
        assert (request.method, request.path) == ("POST", "/api/graphql")
        if (token := request.authorization.token) != KEY:
            return answer({"data": None, "errors": [{"message": f"Invalid token {token}"}]})
        query, given = request.json["query"], request.json["variables"]
        stories = {each.story for each in self.comments.values()}
        live = [each for each in self.comments.values() if each.story not in self.archiving]
        if "comment(" in query:
            found = next((self._node(each) for each in live if each.id == given["id"]), None)
            story = {"id": given["story"]} if given["story"] in stories else None
            return answer({"data": {"comment": found, "story": story}})
        assert int(re.search(r"first: (\d+)", query)[1]) <= 50
        if "stories(" in query:
            nodes = [{"id": id, "isArchived": id in self.archived} for id in stories]
            return self._connection("stories", nodes, None)
        if story := given.get("story"):
            listed = [each for each in live if each.story == story]
        else:
            listed = [each for each in live if each.story not in self.archived]
        page, cursor = self._page(listed, given.get("after"))
        return self._connection("comments", [*map(self._node, page)], cursor)

    def _connection(self, name, nodes, cursor):
        info = {"hasNextPage": bool(cursor), "endCursor": cursor}
        return answer({"data": {name: {"nodes": nodes, "pageInfo": info}}})

    def _node(self, comment):
        is_deleted, url = comment.status == "deleted", self.url_of(comment.story)
        return {
            "id": comment.id,
            "body": None if is_deleted else f"<div>{comment.text}</div>",
            "status": {"spam": "REJECTED", "pending": "PREMOD"}.get(comment.status, "NONE"),
            "deleted": is_deleted,
            "createdAt": "2025-03-04T09:00:00.000Z",
            "permalink": f"{url}?commentID={comment.id}",
            "parent": comment.parent and {"id": comment.parent},
            "story": {"id": comment.story, "url": url},
            "author": None if is_deleted else {"username": comment.author},
        }
