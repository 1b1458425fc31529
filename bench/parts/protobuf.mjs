// Reviews as Go clients send them.
import { tokenReviewOf } from "../cluster/population.mjs";
import { h2loadRate } from "../load/h2load.mjs";

export async function protobuf(cluster, { seconds }) {
  const rate = (requests) => h2loadRate(cluster, requests, seconds);
  return {
    "HTTP/2 and protobuf: node reviews/s": await rate(cluster.population.allowedReviews()),
    "HTTP/2 and protobuf: token reviews/s": await rate((await cluster.tokens(8)).map(tokenReviewOf)),
  };
}
