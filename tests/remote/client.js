// node client.js PORT QUERY: prints the result of one search.
const net = require("node:net");
const readline = require("node:readline");

const [port, query] = process.argv.slice(2);
const socket = net.connect(Number(port), "127.0.0.1");
socket.write(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "search", params: { query } }) + "\n");
readline.createInterface({ input: socket }).once("line", (line) => {
  console.log(JSON.stringify(JSON.parse(line).result));
  socket.end();
});
