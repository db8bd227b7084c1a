// Talks to the endpoints, at the relative addresses that the server wrote into the page.

const PATIENCE = 15_000;
const base = location.origin + location.pathname;
const { page, scheduling, forecast } = document.body.dataset;

/** A request that failed. Its `status` is 0 if no answer came. */
export class RequestError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const hasForecast = forecast !== "";

export const taskAddress = (name, query) => address(`${scheduling}/${encodeURIComponent(name)}`, query);

export async function readTasks(query) {
  if (scheduling === "") {
    throw new Error("This page reads the scheduling endpoint: add it to management.endpoints.web.exposure.include.");
  }
  return json(await send(address(scheduling, query)));
}

export const readTask = async (name, query) => json(await send(taskAddress(name, query)));

export const readForecast = async (query) => json(await send(address(forecast, query)));

/** With no name, the request concerns many tasks or this replica. */
export async function steer(name, request) {
  // The page is read again for its token, since the session that gave the first may have ended.
  const fresh = await accepted(await send(address(page), { Accept: "text/html" }));
  const { csrfHeader, csrfToken } = new DOMParser().parseFromString(await fresh.text(), "text/html").body.dataset;
  const post = (token) =>
    send(
      name ? taskAddress(name) : address(scheduling),
      { "Content-Type": "application/json", ...(csrfHeader && { [csrfHeader]: token }) },
      { method: "POST", body: JSON.stringify(request) },
    ).catch(() => {
      throw new RequestError("No answer came, so it may have been done. Look at the task before you try again.", 0);
    });
  const response = await post(csrfToken);
  // Spring Security's set-up for single-page applications refuses the masked token, and wants the cookie's.
  const cookie = /(?:^|; )XSRF-TOKEN=([^;]+)/.exec(document.cookie);
  return json([401, 403].includes(response.status) && cookie ? await post(cookie[1]) : response);
}

function address(path, query = {}) {
  const url = new URL(path, base);
  url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return url;
}

async function send(url, headers = {}, options = {}) {
  try {
    return await fetch(url, {
      // The second header asks Spring Security for a plain 401, with no password dialog.
      headers: { Accept: "application/json", "X-Requested-With": "XMLHttpRequest", ...headers },
      cache: "no-store",
      redirect: "manual",
      signal: AbortSignal.timeout(PATIENCE),
      ...options,
    });
  } catch {
    throw new RequestError("The application does not answer.", 0);
  }
}

const json = async (response) => (await accepted(response)).json();

async function accepted(response) {
  if (response.ok) {
    return response;
  }
  if (response.type === "opaqueredirect" || response.status === 401) {
    throw new RequestError("You are signed out. Reload the page to sign in again.", 401);
  }
  if (response.status === 403) {
    throw new RequestError("Your login has expired, or may not do this. Reload the page to sign in again.", 403);
  }
  const refusal = await response.json().catch(() => null);
  throw new RequestError(
    refusal?.message || `The application answers with status ${response.status}.`,
    response.status,
  );
}
