"""What each event about an article does.

A withdrawn article is kept up to date like any other, and so are its comments. Only their records
are held back, so that they return as if the article had never been away.
"""

from dataclasses import dataclass

from producers.events import Article, ArticleDeletion, ArticleWithdrawal, Event, Origin
from producers.outcomes import Skipped
from worker.engine import edits, outputs, revisions, sentence_boundaries
from worker.engine.drafts import blank, draft_edits
from worker.engine.model_cache import ModelCache, model_errors, sample
from worker.engine.outputs import ArticleOutput, Output
from worker.engine.unfinished import Unfinished
from worker.state.store import Store
from worker.state.values import Provenance, StoredArticle, Thread


@dataclass
class Articles:
    _store: Store
    _models: ModelCache
    _unfinished: Unfinished
    _hindsight: bool

    def put(self, new: Article, event: Event) -> Output:
        thread, old = self._store.thread(new.id), self._store.get(StoredArticle, new.id)
        if thread.deleted:
            return Skipped("ignored")
        if old and revisions.is_stale(new.revision, old.revision):
            return Skipped("stale")
        if old:
            new = sentence_boundaries.as_stored(old, new)
        if old and edits.is_unchanged(old, new):
            revisions.note(self._store, old, new.revision)
            output = self._readdress(old, new.url, thread)
        else:
            output = self._edit(old, new, thread, event)
        if thread.withdrawn and new.unhidden and revisions.undoes(event, thread.withdrawn):
            return self._republish(thread, event)
        return output

    def _readdress(self, article: StoredArticle, url: str | None, thread: Thread) -> Output:
        """A new address alone makes no new version."""
        if url in (None, article.url):
            return Skipped("duplicate")
        article.url = url
        self._store.put(article)
        return outputs.WITHHELD if thread.withdrawn else outputs.article_output(article)

    def _edit(
        self, old: StoredArticle | None, new: Article, thread: Thread, event: Event
    ) -> Output:
        before = old or blank(new.id, thread.used)
        if self._hindsight:
            comments = [comment.text for comment in self._store.comments(new.id)]
        else:
            comments = sample(self._store, new.id)
        draft = self._models.drafts.pop(new.id, None)
        with model_errors:
            if not (draft and draft.source is new) or before.version or comments:
                [draft] = draft_edits([(before, new)], comments, self._models.method)
            _, article, described, fitted = draft
            topics = outputs.article_output(article, described)
        self._models.fit(self._store, article, comments, load=bool(comments), fitted=fitted)
        thread.active = event.logged
        self._store.put(thread)
        self._store.put(article)
        cut = {s.id for s in before.sentences} - {s.id for s in article.sentences}
        if old is None or cut or article.heirs != old.heirs:
            self._unfinished.begin_backlog(new.id, event.origin, "update")
        return outputs.WITHHELD if thread.withdrawn else topics

    def withdraw(self, withdrawal: ArticleWithdrawal, event: Event) -> Output:
        thread = self._store.thread(withdrawal.id)
        article = self._store.get(StoredArticle, withdrawal.id)
        if thread.deleted:
            return Skipped("ignored")
        if revisions.is_overtaken(event, article.revision if article else None, thread.withdrawn):
            return Skipped("stale")
        was_withdrawn, thread.withdrawn = thread.withdrawn, Provenance.of(event)
        self._store.put(thread)
        if not was_withdrawn:
            self._unfinished.begin_backlog(thread.id, event.origin, "retract")
        if article is None:
            return Skipped("unpublished")
        revisions.note(self._store, article, withdrawal.revision)
        return Skipped("duplicate") if was_withdrawn else ArticleOutput(thread.id, None)

    def show(self, withdrawal: ArticleWithdrawal, event: Event) -> Output:
        thread = self._store.thread(withdrawal.id)
        article = self._store.get(StoredArticle, withdrawal.id)
        if thread.deleted:
            return Skipped("ignored")
        if article and revisions.is_stale(withdrawal.revision, article.revision):
            return Skipped("stale")
        if thread.withdrawn and not revisions.undoes(event, thread.withdrawn):
            return Skipped("stale")
        if article:
            revisions.note(self._store, article, withdrawal.revision)
        return self._republish(thread, event) if thread.withdrawn else Skipped("duplicate")

    def _republish(self, thread: Thread, event: Event) -> Output:
        article = self._store.get(StoredArticle, thread.id)
        thread.withdrawn, thread.active = None, event.logged if article else None
        self._store.put(thread)
        self._unfinished.begin_backlog(thread.id, event.origin, "republish")
        return outputs.article_output(article) if article else Skipped("marked")

    def delete(self, deletion: ArticleDeletion, origin: Origin) -> Output:
        if self._store.thread(deletion.id).deleted:
            return Skipped("duplicate")
        known = self._store.get(StoredArticle, deletion.id) is not None
        self._store.put(Thread(deletion.id, deleted=True))
        self._models.delete(self._store, deletion.id)
        self._unfinished.begin_backlog(deletion.id, origin, "update")
        return ArticleOutput(deletion.id, None) if known else Skipped("marked")
