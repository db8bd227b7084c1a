// Talks to the endpoints, at the relative addresses that the server wrote into the page.

const PATIENCE = 15_000;
const page = location.origin + location.pathname;
const { scheduling, forecast } = document.body.dataset;

export const hasForecast = forecast !== "";

export const taskAddress = (name) => new URL(`${scheduling}/${encodeURIComponent(name)}`, page);

export async function readTasks(query) {
  if (scheduling === "") {
    throw new Error("This page reads the scheduling endpoint: add it to management.endpoints.web.exposure.include.");
  }
  return json(await send(address(scheduling, query)));
}

export const readTask = async (name) => json(await send(taskAddress(name)));

export const readForecast = async (query) => json(await send(address(forecast, query)));

export async function steer(name, action) {
  // The page is read again for its token, since the session that gave the first may have ended.
  const fresh = new DOMParser().parseFromString(await (await send(page, { Accept: "text/html" })).text(), "text/html");
  const { csrfHeader, csrfToken } = fresh.body.dataset;
  const post = (token) =>
    send(
      taskAddress(name),
      { "Content-Type": "application/json", ...(csrfHeader && { [csrfHeader]: token }) },
      { method: "POST", body: JSON.stringify({ action }) },
    );
  const response = await post(csrfToken);
  // Spring Security's set-up for single-page applications refuses the masked token, and wants the cookie's.
  const cookie = /(?:^|; )XSRF-TOKEN=([^;]+)/.exec(document.cookie);
  return json(!response.ok && [401, 403].includes(response.status) && cookie ? await post(cookie[1]) : response);
}

function address(path, query) {
  const url = new URL(path, page);
  url.search = new URLSearchParams(query);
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
  } catch (cause) {
    throw new Error("The application does not answer.", { cause });
  }
}

async function json(response) {
  if (response.ok) {
    return response.json();
  }
  if (response.type === "opaqueredirect" || response.status === 401) {
    throw new Error("You are signed out. Reload the page to sign in.");
  }
  const refusal = await response.json().catch(() => null);
  throw new Error(refusal?.message || `The application answers with status ${response.status}.`);
}
