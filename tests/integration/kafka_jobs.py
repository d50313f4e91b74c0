"""The rows and jobs that the Kafka tests share."""

from topics import ENRICH, ORDERS, USERS, Topic

CHECKPOINT = ("--checkpoint", "state", "--checkpoint-interval", "300ms")
QUICK_GROUP = "kafka.session.timeout.ms = 4000, kafka.heartbeat.interval.ms = 300"


def user(number):
    return {"id": number, "name": f"user {number}"}


def order(number):
    return {"id": number, "user_id": number % 100}


def lookup(tenon, users, options="", source="users"):
    """Arguments that look the users 1 to 4 up."""
    tenon.write("keys.csv", "k\n1\n2\n3\n4\n")
    query = f"SELECT u.name FROM 'keys.csv' o JOIN {source} u ON o.k = u.id"
    return "-c", users.stream("users", USERS, options) + query


def pipeline(broker, options=""):
    """A topic of orders, one for the output, and the job between them."""
    orders, users, output = Topic(broker, 4), Topic(broker, 2), Topic(broker, 2)
    users.spread(map(user, range(100)))
    sql = orders.stream("orders", ORDERS, options) + users.stream("users", USERS) + ENRICH
    return orders, output, sql
