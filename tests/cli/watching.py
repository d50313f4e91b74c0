"""A job that is started with --listen, and what it answers."""

import http.client
import re
import signal
import time

from harness import PATIENCE, wait_until
from prometheus_client.parser import text_string_to_metric_families


def samples_in(text):
    """By Prometheus's own parser: the values by name without `tenon_`, and then by labels."""
    values = {}
    for family in text_string_to_metric_families(text):
        assert family.type != "unknown" and family.documentation, family.name
        for sample in family.samples:
            key = (sample.name.removeprefix("tenon_"), *sample.labels.values())
            assert key not in values
            values[key if sample.labels else key[0]] = sample.value
    return values


class Watched:
    def __init__(self, tenon, *arguments, log="log", **options):
        self.tenon = tenon
        self.log_name = log
        with open(tenon / log, "wb") as errors:
            self.process = tenon.start("run", *arguments, "--listen", "0", stderr=errors, **options)
        found = self.until(lambda: re.search(r"listening on http://127.0.0.1:(\d+)", self.log()))
        self.port = int(found[1])

    def log(self):
        return self.tenon.read(self.log_name)

    def get(self, path, method="GET"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def metrics(self):
        status, text = self.get("/metrics")
        assert status == 200
        return samples_in(text)

    def until(self, condition):
        def holds():
            assert self.process.poll() is None, self.log()
            return condition() or time.sleep(0.05)

        return wait_until(holds)

    def until_status(self, path, status):
        return self.until(lambda: (answer := self.get(path))[0] == status and answer[1])

    def until_metric(self, key, test):
        """Gives all the metrics of that moment."""
        return self.until(lambda: key in (found := self.metrics()) and test(found[key]) and found)

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(PATIENCE) == 0, self.log()
