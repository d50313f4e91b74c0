"""Kafka Connect with the real Debezium, on loopback."""

import subprocess
from pathlib import Path

from kafka_broker import ROOT, cached, fetch_jars, free_addresses

POMS = Path(__file__).parent
POSTGRESQL = "postgresql=15"
JAVA = [ROOT / ".env/bin/java", "-Xmx640m", "-XX:TieredStopAtLevel=1", "-Duser.timezone=UTC"]
STANDALONE = "org.apache.kafka.connect.cli.ConnectStandalone"
JSON = "org.apache.kafka.connect.json.JsonConverter"
NO_SCHEMAS = {"key.converter.schemas.enable": "false", "value.converter.schemas.enable": "false"}
UNWRAP = {
    "transforms": "flat",
    "transforms.flat.type": "io.debezium.transforms.ExtractNewRecordState",
}
REWRITE = {
    "transforms.flat.delete.tombstone.handling.mode": "rewrite",
    "transforms.flat.add.fields": "op",
}
VARIANTS = {
    "schema": {},
    "noschema": NO_SCHEMAS,
    "unwrap": NO_SCHEMAS | UNWRAP,
    "unwrapschema": UNWRAP,
    "rewrite": NO_SCHEMAS | UNWRAP | REWRITE,
}


def avro_variant(registry):
    """With Apicurio's converter, in Confluent's wire format."""
    converter = {
        "": "io.apicurio.registry.utils.converter.AvroConverter",
        ".apicurio.registry.url": f"http://{registry.address}/apis/registry/v2",
        ".apicurio.registry.auto-register": "true",
        ".apicurio.registry.as-confluent": "true",
        ".apicurio.registry.use-id": "contentId",
        ".apicurio.registry.headers.enabled": "false",
    }
    avro = {"schema.name.adjustment.mode": "avro"}
    for part in ["key", "value"]:
        avro |= {f"{part}.converter{name}": value for name, value in converter.items()}
    return avro


def jars_of(name):
    pom = POMS / f"{name}_pom.xml"
    return cached(pom.read_text(), lambda folder: fetch_jars(pom, folder))


def write_properties(path, properties):
    path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    return path


class Connect:
    """A connector for each variant, which writes the tables of `schema` to VARIANT.SCHEMA.TABLE."""

    def __init__(self, folder, broker, database, schema, variants, registry=None):
        (folder / "plugins").mkdir()
        (folder / "plugins/debezium").symlink_to(jars_of("debezium"))
        converters = {"key.converter": JSON, "value.converter": JSON}
        worker = converters | {
            "bootstrap.servers": broker.address,
            "listeners": f"http://{free_addresses(1)[0]}",
            "offset.storage.file.filename": folder / "offsets",
            "plugin.path": folder / "plugins",
            "plugin.discovery": "service_load",
            "producer.metadata.max.age.ms": 500,
        }
        common = converters | {
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "database.hostname": "127.0.0.1",
            "database.port": database.port,
            "database.user": "postgres",
            "database.password": "unused",
            "database.dbname": "postgres",
            "plugin.name": "pgoutput",
            "publication.name": "everything",
            "schema.include.list": schema,
            "poll.interval.ms": 20,
        }
        files = [write_properties(folder / "worker.properties", worker)]
        settings = VARIANTS | ({"avro": avro_variant(registry)} if registry else {})
        for variant in variants:
            own = {"name": variant, "slot.name": f"{variant}_{schema}", "topic.prefix": variant}
            path = folder / f"{variant}.properties"
            files.append(write_properties(path, common | own | settings[variant]))
        libraries = ["connect", "avro_converter"] if registry else ["connect"]
        classes = ":".join(f"{jars_of(name)}/*" for name in libraries)
        self.command = [*JAVA, "-cp", classes, STANDALONE, *files]
        self.log = folder / "connect.log"

    def __enter__(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
