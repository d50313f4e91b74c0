"""Three brokers on loopback that ask for TLS and SASL, and grant only what ACLs allow."""

import subprocess

from kafka_broker import (
    CLUSTER_ID,
    PASSWORD,
    ROOT,
    Broker,
    client_library,
    free_addresses,
    java_command,
    run,
)

SETTINGS = """
process.roles=broker,controller
node.id={node}
controller.quorum.voters={voters}
controller.listener.names=CONTROLLER
listeners=OPEN://{open},GUARDED://{guarded},CONTROLLER://{controller}
advertised.listeners=OPEN://{open},GUARDED://{guarded}
inter.broker.listener.name=OPEN
listener.security.protocol.map=OPEN:PLAINTEXT,GUARDED:SASL_SSL,CONTROLLER:PLAINTEXT
listener.name.guarded.sasl.enabled.mechanisms=PLAIN
listener.name.guarded.plain.sasl.jaas.config=\
org.apache.kafka.common.security.plain.PlainLoginModule required {users};
ssl.keystore.type=PEM
ssl.keystore.location={folder}/keystore.pem
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
log.dirs={folder}/data-{node}
auto.create.topics.enable=false
min.insync.replicas=2
offsets.topic.num.partitions=3
transaction.state.log.num.partitions=3
group.initial.rebalance.delay.ms=0
broker.session.timeout.ms=6000
broker.heartbeat.interval.ms=500
log.cleaner.dedupe.buffer.size=4194304
num.network.threads=2
num.io.threads=2
"""


def make_certificate(folder):
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=broker"
    names = ("-addext", "subjectAltName=IP:127.0.0.1")
    run(ROOT / ".env/bin/openssl", *request.split(), *names, "-keyout", key, "-out", certificate)
    (folder / "keystore.pem").write_text(key.read_text() + certificate.read_text())
    return certificate


class SecureCluster(Broker):
    """The tests' own clients use the open listeners, as the brokers do among themselves."""

    replicas = 3

    def __init__(self, folder, users):
        self.kafka = client_library()
        self.folder = folder
        self.log = folder / "broker.log"
        self.java = java_command()
        self.certificate = make_certificate(folder)
        addresses = free_addresses(9)
        opens, guardeds, controllers = addresses[:3], addresses[3:6], addresses[6:]
        self.address, self.guarded_address = ",".join(opens), ",".join(guardeds)
        self.nodes = {}
        for node in range(3):
            settings = folder / f"{node}.properties"
            text = SETTINGS.format(
                node=node,
                voters=",".join(f"{n}@{address}" for n, address in enumerate(controllers)),
                open=opens[node],
                guarded=guardeds[node],
                controller=controllers[node],
                users=" ".join(f'user_{user}="{PASSWORD}"' for user in users),
                folder=folder,
            )
            settings.write_text(text)
            run(*self.java, "kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", settings)

    def start(self):
        """Starts the nodes that do not run."""
        for node in set(range(3)) - set(self.nodes):
            command = [*self.java, "kafka.Kafka", str(self.folder / f"{node}.properties")]
            with self.log.open("ab") as log:
                self.process = self.nodes[node] = subprocess.Popen(command, stdout=log, stderr=log)
        self.admin = self.kafka.admin.AdminClient(self.config({"reconnect.backoff.max.ms": 300}))
        self.insist(lambda: len(self.admin.list_topics(timeout=2).brokers) == 3)

    def kill_node(self, node):
        process = self.nodes.pop(node)
        process.kill()
        process.wait()

    def kill(self):
        for node in list(self.nodes):
            self.kill_node(node)

    def leader_of(self, topic):
        return (
            self.admin.list_topics(topic.name, timeout=10).topics[topic.name].partitions[0].leader
        )

    def await_replicas(self):
        def are_in_sync():
            topics = self.admin.list_topics(timeout=5).topics.values()
            return all(len(p.isrs) == 3 for topic in topics for p in topic.partitions.values())

        self.insist(are_in_sync)

    def allow(self, user, rights):
        """Each right is an operation, a kind of resource, and a name or a prefix with a star."""
        admin = self.kafka.admin
        patterns = admin.ResourcePatternType
        bindings = [
            admin.AclBinding(
                admin.ResourceType[kind],
                name.removesuffix("*"),
                patterns.PREFIXED if name.endswith("*") else patterns.LITERAL,
                f"User:{user}",
                "*",
                admin.AclOperation[operation],
                admin.AclPermissionType.ALLOW,
            )
            for operation, kind, name in rights
        ]
        for answer in self.admin.create_acls(bindings).values():
            answer.result()

    def options(self, user):
        return {
            "kafka.security.protocol": "sasl_ssl",
            "kafka.ssl.ca.location": self.certificate,
            "kafka.sasl.mechanism": "PLAIN",
            "kafka.sasl.username": user,
            "kafka.sasl.password": PASSWORD,
        }
