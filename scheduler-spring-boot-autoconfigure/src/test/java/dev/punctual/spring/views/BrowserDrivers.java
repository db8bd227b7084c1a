package dev.punctual.spring.views;

import java.util.Map;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.firefox.FirefoxDriver;
import org.openqa.selenium.firefox.FirefoxOptions;
import org.openqa.selenium.firefox.GeckoDriverService;
import org.openqa.selenium.remote.RemoteWebDriver;

/** Starts headless browsers from the programs on the {@code PATH}, each with a fresh profile and in UTC. */
final class BrowserDrivers {

    private static final Map<String, String> IN_UTC = Map.of("TZ", "UTC");

    private BrowserDrivers() {}

    static RemoteWebDriver chromium() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Programs.find("chromium", "chromium-browser", "google-chrome"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--hide-scrollbars",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        return new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(Programs.find("chromedriver"))
                        .withEnvironment(IN_UTC)
                        .build(),
                options);
    }

    static RemoteWebDriver firefox() {
        FirefoxOptions options = new FirefoxOptions()
                .setBinary(Programs.find("firefox-esr", "firefox").toPath())
                .addArguments("-headless", "--width=1360", "--height=1100");
        return new FirefoxDriver(
                new GeckoDriverService.Builder()
                        .usingDriverExecutable(Programs.find("geckodriver"))
                        .withEnvironment(IN_UTC)
                        .build(),
                options);
    }
}
