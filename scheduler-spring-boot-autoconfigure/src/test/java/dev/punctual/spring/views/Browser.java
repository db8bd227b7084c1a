package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.assertj.core.api.AbstractStringAssert;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import org.openqa.selenium.remote.RemoteWebDriver;

/**
 * A headless browser, which all test classes share. After each test it saves a picture under
 * {@code target/screenshots}. Chromium also fails the test if a script threw or the content security policy refused
 * anything.
 */
final class Browser implements BeforeAllCallback, AfterEachCallback {

    static final int DESKTOP = 1360;
    static final int PHONE = 360;

    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private record Running(RemoteWebDriver driver) implements ExtensionContext.Store.CloseableResource {
        @Override
        public void close() {
            driver.quit();
        }
    }

    private final String name;
    private final Supplier<RemoteWebDriver> starter;
    private RemoteWebDriver driver;

    private Browser(String name, Supplier<RemoteWebDriver> starter) {
        this.name = name;
        this.starter = starter;
    }

    static Browser chromium() {
        return new Browser("chromium", BrowserDrivers::chromium);
    }

    static Browser firefox() {
        return new Browser("firefox", BrowserDrivers::firefox);
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        driver = context.getRoot()
                .getStore(ExtensionContext.Namespace.create(Browser.class))
                .getOrComputeIfAbsent(name, key -> new Running(starter.get()), Running.class)
                .driver();
        driver.manage().timeouts().implicitlyWait(PATIENCE);
        reset();
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        photograph(context.getRequiredTestMethod().getName());
        deleteCookies();
        driver.get("about:blank");
        reset();
        if (driver instanceof ChromeDriver) {
            assertThat(driver.manage().logs().get(LogType.BROWSER).getAll())
                    .extracting(LogEntry::getMessage)
                    .allMatch(message -> message.contains("Failed to load resource"));
        }
    }

    private void reset() {
        moveTo(0, 0);
        if (driver instanceof ChromeDriver) {
            emulate(DESKTOP, "light");
            inZone("UTC");
        }
    }

    void photograph(String picture) throws IOException {
        Path folder = Files.createDirectories(Path.of("target", "screenshots"));
        Files.write(folder.resolve(picture + ".png"), driver.getScreenshotAs(OutputType.BYTES));
    }

    /** At a phone's width the screen takes touches too. */
    void emulate(int width, String colourScheme) {
        command(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", 1100, "deviceScaleFactor", 1, "mobile", false));
        command("Emulation.setTouchEmulationEnabled", Map.of("enabled", width == PHONE));
        command(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", colourScheme))));
    }

    void inZone(String zone) {
        command("Emulation.setTimezoneOverride", Map.of("timezoneId", zone));
    }

    private void command(String command, Map<String, Object> parameters) {
        ((ChromeDriver) driver).executeCdpCommand(command, parameters);
    }

    void deleteCookies() {
        driver.manage().deleteAllCookies();
    }

    void open(URI address) {
        driver.get(address.toString());
    }

    void open(App app) {
        open(app, "");
    }

    /** Opens the page afresh, with this after its path. */
    void open(App app, String place) {
        driver.get("about:blank");
        open(app.address("/actuator/schedulingui" + place));
        awaitLive();
    }

    void reload() {
        driver.navigate().refresh();
        awaitLive();
    }

    void awaitLive() {
        awaitText("#connection", text -> text.isEqualTo("Live"));
    }

    String place() {
        return evaluate("return location.hash");
    }

    /** Waits for an element that the page keeps from one reading to the next. */
    WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    /** Clicks the button with this accessible name, once it is shown and enabled. */
    void press(String label) {
        click("button[aria-label='" + label + "']:enabled");
    }

    void click(String selector) {
        pointAt(selector);
        new Actions(driver).click().perform();
    }

    void doubleClick(String selector) {
        pointAt(selector);
        new Actions(driver).doubleClick().perform();
    }

    /** Confirms the open dialog, and waits for the page to say that the action was taken. */
    void confirm(String expectedToast) {
        click("#confirm:enabled");
        awaitText("#toast", toast -> toast.isEqualTo(expectedToast));
    }

    void type(CharSequence... keys) {
        new Actions(driver).sendKeys(keys).perform();
    }

    void pointAt(String selector) {
        List<Long> centre = centreOf(selector);
        moveTo(centre.get(0).intValue(), centre.get(1).intValue());
    }

    private void moveTo(int x, int y) {
        new Actions(driver, Duration.ZERO).moveToLocation(x, y).perform();
    }

    /** Puts a finger on an element, moves it up by some pixels, and lifts it. */
    void touch(String selector, int distance) {
        List<Long> centre = centreOf(selector);
        for (int moved = 0; moved <= distance; moved += 20) {
            Map<String, Long> finger = Map.of("x", centre.get(0), "y", centre.get(1) - moved);
            command(
                    "Input.dispatchTouchEvent",
                    Map.of("type", moved == 0 ? "touchStart" : "touchMove", "touchPoints", List.of(finger)));
        }
        command("Input.dispatchTouchEvent", Map.of("type", "touchEnd", "touchPoints", List.of()));
    }

    /** The pointer goes by coordinates, since the timeline's elements are replaced at each reading. */
    List<Long> centreOf(String selector) {
        return Awaitility.await(selector)
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .atMost(PATIENCE)
                .until(() -> this.<List<Long>>evaluate("""
                        const element = [...document.querySelectorAll(arguments[0])].find((one) => one.checkVisibility());
                        element?.scrollIntoView({block: "nearest"});
                        const box = element?.getBoundingClientRect();
                        return box ? [Math.round(box.x + box.width / 2), Math.round(box.y + box.height / 2)] : [];""", selector), centre -> !centre.isEmpty());
    }

    /** Returns the timeline's labels that reach past its edges, and the page's width if that is past the screen's. */
    List<Object> overflows() {
        return evaluate("""
                const plot = document.querySelector("#plot").getBoundingClientRect();
                const isCut = (box) => box.width > 0 && (box.left < plot.left || box.right > plot.right);
                const labels = [...document.querySelectorAll("#plot text")].filter((text) => isCut(text.getBoundingClientRect()));
                const width = document.documentElement.scrollWidth;
                return [...labels.map((text) => text.textContent), ...(width > innerWidth ? [width] : [])];""");
    }

    /** Returns the texts of the matching elements that are shown. */
    List<String> texts(String selector) {
        return evaluate("""
                return [...document.querySelectorAll(arguments[0])]
                    .filter((element) => element.checkVisibility())
                    .map((element) => element.innerText ?? element.textContent);""", selector);
    }

    /** Waits until the assertion holds for the texts of the matching elements, a line each. */
    void awaitText(String selector, Consumer<AbstractStringAssert<?>> assertion) {
        eventually(() -> assertion.accept(assertThat(String.join("\n", texts(selector)))));
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    <T> T evaluate(String script, Object... arguments) {
        return (T) driver.executeScript(script, arguments);
    }

    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .atMost(PATIENCE)
                .untilAsserted(assertion);
    }
}
