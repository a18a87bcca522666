// Requests to the server. Addresses are relative, so they carry the rater's link.

export const RETRY_MS = 1000;
const PATIENCE_MS = 20000;

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** `{status, answer}`. The status is 0 if nothing came back, or something that the studio never sends. */
export async function request(method, path, body) {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PATIENCE_MS);
  try {
    const response = await fetch(path, { method, body, signal: patience.signal });
    return { status: response.status, answer: response.ok ? await response.json() : null };
  } catch {
    return { status: 0, answer: null };
  } finally {
    clearTimeout(timer);
  }
}

/** The server's answer, however many tries it takes. `onTry` hears the status of each. */
export async function ask(method, path, onTry) {
  for (;;) {
    const { status, answer } = await request(method, path);
    onTry(status);
    if (status === 200) return answer;
    await sleep(RETRY_MS);
  }
}
