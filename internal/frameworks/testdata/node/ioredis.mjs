import assert from "node:assert/strict";
import { once } from "node:events";
import Redis from "ioredis";

const client = new Redis(process.env.REDIS_URL);
const other = client.duplicate();
client.on("error", assert.ifError);

const popped = other.blpop("q", 0);
await client.rpush("q", "a", "b");
assert.deepEqual(await popped, ["q", "a"]);

client.defineCommand("pop", { numberOfKeys: 1, lua: 'return redis.call("LPOP", KEYS[1])' });
assert.equal(await client.pop("q"), "b");

const replies = await client.multi().hset("h", { f: "v" }).hgetall("h").zadd("z", 1.5, "m").zscore("z", "m").exec();
assert.deepEqual(replies, [[null, 1], [null, { f: "v" }], [null, 1], [null, "1.5"]]);
assert.deepEqual((await client.scanStream().toArray()).flat().sort(), ["h", "z"]);

await other.psubscribe("news.*");
const [message] = await Promise.all([once(other, "pmessage"), client.publish("news.today", "hello")]);
assert.deepEqual(message, ["news.*", "news.today", "hello"]);

await Promise.all([client.quit(), other.quit()]);
