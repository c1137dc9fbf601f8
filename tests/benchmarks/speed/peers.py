"""What we are measured against. Each gives CPU seconds, set-up apart."""

import random
import time
from collections import defaultdict

import numpy as np
import tomotopy
from huggingface_hub import hf_hub_download
from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata
from sklearn.feature_extraction.text import TfidfVectorizer
from tokenizers import Tokenizer, Truncation

from models.interface import DEFAULT_ENCODER
from models.ranking.encoder import disable_telemetry
from tests.benchmarks.speed.workloads import cpu_seconds


def tf_idf(articles, comments):
    """For each comment: the cosines with its article's sentences, a whole thread at a time."""
    threads, spent = defaultdict(list), 0.0
    for comment in comments:
        threads[comment["article_id"]].append(comment["text"])
    for article in articles:
        vectorizer = TfidfVectorizer(stop_words="english")
        sentences = vectorizer.fit_transform(article["sentences"]).T.tocsr()
        start = time.process_time()
        (vectorizer.transform(threads[article["id"]]) @ sentences).toarray().argmax(axis=1)
        spent += time.process_time() - start
    return spent / len(comments)


class MiniLM:
    """all-MiniLM-L6-v2 in ONNX with 8-bit weights, reading 256 tokens at most."""

    def __init__(self):
        disable_telemetry()
        import onnxruntime

        tokenizer = Tokenizer.from_file(hf_hub_download(DEFAULT_ENCODER, "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(256)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        model = hf_hub_download(DEFAULT_ENCODER, "onnx/model_quantized.onnx")
        self._session = onnxruntime.InferenceSession(model, options)

    def per_text(self, texts, sample=500):
        """The better of one text at a time, and batches of like length."""
        texts = random.Random(0).sample(texts, sample)
        return min(cpu_seconds(self._encode, texts, batch) for batch in (1, 8)) / sample

    def _encode(self, texts, batch):
        encoded = sorted((self._tokenizer.encode(text).ids for text in texts), key=len)
        for start in range(0, len(encoded), batch):
            rows = encoded[start : start + batch]
            ids = np.array([[*row, *[0] * (len(rows[-1]) - len(row))] for row in rows])
            mask = np.minimum(ids, 1)
            given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            (self._session.run(None, given)[0] * mask[..., None]).sum(axis=1)


def lda_sweeps(corpus, topics, sweeps):
    """tomotopy, without the work on hyperparameters that we do not do either."""
    model = tomotopy.LDAModel(k=topics, alpha=0.5, eta=0.01, seed=0)
    model.optim_interval = 0
    for words in np.split(corpus.words, corpus.starts[1:-1]):
        if len(words):
            model.add_doc(list(map(str, words)))
    model.train(1, workers=1)
    return cpu_seconds(lambda: model.train(sweeps, workers=1))


def copy_loop(address, source, target, count):
    """For each record: read it, and write it unchanged, in transactions of 2,000."""
    shared = {"bootstrap_servers": address, "metrics_enabled": False}
    consumer = KafkaConsumer(
        source, group_id=target, isolation_level="read_committed", auto_offset_reset="earliest",
        enable_auto_commit=False, max_poll_records=2000, fetch_max_wait_ms=100, **shared,
    )  # fmt: skip
    producer = KafkaProducer(
        transactional_id=target, linger_ms=50, batch_size=256 * 1024, retry_backoff_ms=10, **shared
    )
    producer.init_transactions()
    start = timed = None
    while count:
        if not (polled := consumer.poll(100)):
            continue
        producer.begin_transaction()
        for records in polled.values():
            count -= len(records)
            for record in records:
                producer.send(target, record.value, record.key, partition=record.partition)
        offsets = {
            p: OffsetAndMetadata(records[-1].offset + 1, "", -1) for p, records in polled.items()
        }
        producer.flush()
        producer.send_offsets_to_transaction(offsets, consumer.group_metadata())
        producer.commit_transaction()
        if start is None:  # joining the group and the first transaction are set-up
            start, timed = time.process_time(), count
    spent = time.process_time() - start
    consumer.close()
    producer.close()
    return spent / timed
