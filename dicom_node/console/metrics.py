"""Prometheus metrics, read from the database at each scrape so that they survive a restart."""

from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from dicom_node.store.overview import count_work, longest_wait
from dicom_node.store.store import Store
from dicom_node.store.studies import State


@dataclass(eq=False)
class NodeCollector(Collector):
    store: Store

    def collect(self) -> Iterator[Metric]:
        work, run = count_work(self.store.database), self.store.database.run
        studies = GaugeMetricFamily("hepanode_studies", "Studies in each state.", labels=["state"])
        for state in State:
            studies.add_metric([state], work["studies"].get(state, 0))
        outbox = GaugeMetricFamily(
            "hepanode_outbox_objects", "Objects not yet safe there.", labels=["destination"]
        )
        for name in {peer.name for peer in self.store.config.destinations} | {
            row["destination"] for row in work["outbox"]
        }:
            outbox.add_metric(
                [name], sum(row["objects"] for row in work["outbox"] if row["destination"] == name)
            )
        yield from (studies, outbox)

        waited = longest_wait(self.store.database, self.store.clock())
        yield GaugeMetricFamily(
            "hepanode_longest_wait_seconds", "Since the oldest queued study came.", waited
        )
        recent = "SELECT seconds FROM studies WHERE state = ? ORDER BY due DESC LIMIT 20"
        (seconds,) = run(f"SELECT coalesce(avg(seconds), 0) FROM ({recent})", State.ANSWERED)[0]
        yield GaugeMetricFamily("hepanode_analysis_seconds", "The mean of the last 20 analyses.", seconds)
        (made,) = run("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'results'")[0]
        yield CounterMetricFamily("hepanode_results", "Results made.", made)
        yield GaugeMetricFamily(
            "hepanode_free_disk_bytes", "In the data folder.", self.store.folder.free_gb() * 1e9
        )


def exposition(store: Store) -> bytes:
    registry = CollectorRegistry()
    registry.register(NodeCollector(store))
    ProcessCollector(registry=registry)
    return generate_latest(registry)
