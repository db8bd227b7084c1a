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
import org.assertj.core.api.AbstractStringAssert;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/**
 * Headless Chromium, one for a test class. After each test it saves a picture under {@code target/screenshots}, and
 * fails the test if a script threw or the content security policy refused anything.
 */
final class Browser implements BeforeAllCallback, AfterEachCallback, AfterAllCallback {

    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private ChromeDriver driver;

    @Override
    public void beforeAll(ExtensionContext context) {
        // The driver gives the browser a fresh profile, and deletes it afterwards.
        ChromeOptions options = new ChromeOptions()
                .setBinary(Programs.find("chromium", "chromium-browser", "google-chrome"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(Programs.find("chromedriver"))
                        .build(),
                options);
        driver.manage().timeouts().implicitlyWait(PATIENCE);
        driver.executeCdpCommand("Emulation.setTimezoneOverride", Map.of("timezoneId", "UTC"));
        emulate(1360, "light");
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        Path folder = Files.createDirectories(Path.of("target", "screenshots"));
        Files.write(
                folder.resolve(context.getRequiredTestMethod().getName() + ".png"),
                driver.getScreenshotAs(OutputType.BYTES));
        driver.manage().deleteAllCookies();
        driver.get("about:blank");
        emulate(1360, "light");
        assertThat(driver.manage().logs().get(LogType.BROWSER).getAll())
                .extracting(LogEntry::getMessage)
                .allMatch(message -> message.contains("Failed to load resource"));
    }

    @Override
    public void afterAll(ExtensionContext context) {
        driver.quit();
    }

    void emulate(int width, String colourScheme) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", 1000, "deviceScaleFactor", 1, "mobile", false));
        driver.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", colourScheme))));
    }

    void open(URI address) {
        driver.get(address.toString());
    }

    void open(App app) {
        open(app.address("/actuator/schedulingui"));
        awaitText("#connection", text -> text.isEqualTo("Live"));
    }

    /** Waits for an element that the page keeps from one reading to the next. */
    WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    /** Clicks the button with this accessible name. */
    void press(String label) {
        find("button[aria-label='" + label + "']").click();
    }

    void type(CharSequence... keys) {
        new Actions(driver).sendKeys(keys).perform();
    }

    /** Moves the pointer by coordinates, since the timeline's elements are replaced at each reading. */
    void pointAt(String selector) {
        List<Long> centre = evaluate("""
                const box = document.querySelector(arguments[0]).getBoundingClientRect();
                return [Math.round(box.x + box.width / 2), Math.round(box.y + box.height / 2)];""", selector);
        new Actions(driver, Duration.ZERO)
                .moveToLocation(centre.get(0).intValue(), centre.get(1).intValue())
                .perform();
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
        Awaitility.await().pollInSameThread().atMost(PATIENCE).untilAsserted(assertion);
    }
}
